-- Each staging table gets a view of this transaction's rows. Its readers turn enable_seqscan off,
-- since the statistics of a table that is empty between loads say nothing.
DO $$
DECLARE
    staging record;
BEGIN
    FOR staging IN
        SELECT relname, string_agg(quote_ident(attname), ', ' ORDER BY attnum) AS columns
        FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relnamespace = 'census_load'::regnamespace AND relkind = 'r'
            AND attnum > 0 AND NOT attisdropped AND attname <> 'load_id'
        GROUP BY relname
    LOOP
        EXECUTE format(
            'CREATE OR REPLACE VIEW census_staged.%1$I AS SELECT %2$s FROM census_load.%1$I WHERE load_id = txid_current()',
            staging.relname, staging.columns);
    END LOOP;
END
$$;
