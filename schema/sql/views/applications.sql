CREATE OR REPLACE VIEW census_body.applications AS
SELECT application, field, ('{application, framework, foundation}'::text[])[standing] AS role FROM census_private.application;

CALL census_private.publish(
    'applications',
    'One row for each application that has a rule, built in or the site''s. Everyone may read these.', $$
    application  Its name.
    field        Its usual field of science.
    role         application, framework or foundation. See applications.md#evidence.
$$);
