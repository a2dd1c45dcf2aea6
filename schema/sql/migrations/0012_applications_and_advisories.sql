CREATE INDEX ON census_private.link USING hash (job_id);
CREATE INDEX ON census_private.run_context (executable_id);
CREATE INDEX ON census_private.run_context (username);
