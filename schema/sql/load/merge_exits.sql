-- SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV and SIGSYS, as in audit/base/crash_signals.h.
CREATE OR REPLACE FUNCTION census_private.is_crash(signal integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT signal IN (4, 5, 6, 7, 8, 11, 31) $$;

-- When one rank crashes, its launcher kills the others. So a crash goes before any other signal.
-- It repeats is_crash, since a reader of a view may not call one private function from another.
CREATE OR REPLACE FUNCTION census_private.worse_signal(a integer, b integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN a IN (4, 5, 6, 7, 8, 11, 31) AND b NOT IN (4, 5, 6, 7, 8, 11, 31) THEN a
        WHEN b IN (4, 5, 6, 7, 8, 11, 31) AND a NOT IN (4, 5, 6, 7, 8, 11, 31) THEN b
        ELSE greatest(a, b)
    END
$$;

CREATE OR REPLACE AGGREGATE census_private.worst_signal(integer) (sfunc = census_private.worse_signal, stype = integer);

CREATE OR REPLACE FUNCTION census_private.signal_name(signal integer) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce('SIG' || ('{
        HUP, INT, QUIT, ILL, TRAP, ABRT, BUS, FPE, KILL, USR1, SEGV, USR2, PIPE, ALRM, TERM, STKFLT,
        CHLD, CONT, STOP, TSTP, TTIN, TTOU, URG, XCPU, XFSZ, VTALRM, PROF, WINCH, IO, PWR, SYS}'::text[])[signal],
        'signal ' || signal::text)
$$;

-- Adds the staged ends of processes to the stored ones. A run keeps the frames of its first crash.
CREATE OR REPLACE FUNCTION census_private.merge_exits() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WITH staged AS (DELETE FROM census_staged.run_exit RETURNING *)
    INSERT INTO census_private.run_exit AS old SELECT * FROM staged ORDER BY run_id
    ON CONFLICT (run_id, day) DO UPDATE SET
        exits = old.exits + excluded.exits,
        failures = old.failures + excluded.failures,
        seconds = census_private.plus(old.seconds, excluded.seconds),
        cpu_seconds = census_private.plus(old.cpu_seconds, excluded.cpu_seconds),
        peak_memory = greatest(old.peak_memory, excluded.peak_memory),
        exit_status = greatest(old.exit_status, excluded.exit_status),
        signal = census_private.worse_signal(old.signal, excluded.signal),
        signals = coalesce(old.signals + excluded.signals, old.signals, excluded.signals),
        crashes = coalesce(old.crashes + excluded.crashes, old.crashes, excluded.crashes),
        backtraces = coalesce(old.backtraces + excluded.backtraces, old.backtraces, excluded.backtraces),
        library = CASE WHEN old.frames IS NULL THEN excluded.library ELSE old.library END,
        function = CASE WHEN old.frames IS NULL THEN excluded.function ELSE old.function END,
        frames = coalesce(old.frames, excluded.frames);
END
$$;
