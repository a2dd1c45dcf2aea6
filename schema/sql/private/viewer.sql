-- Whose rows the role in force may read. Members of census_user see their own. So that an owner's
-- direct grant holds, a role outside all three that may use the schema sees everyone's.
CREATE OR REPLACE VIEW census_private.viewer AS
SELECT
    current_user::text COLLATE "default" AS name,
    pg_has_role((SELECT nspowner FROM pg_namespace WHERE nspname = 'census_private'), 'USAGE')
        OR coalesce(pg_has_role(to_regrole('census_analyst'), 'USAGE'), false)
        OR (has_schema_privilege('census', 'USAGE')
            AND NOT coalesce(pg_has_role(to_regrole('census_user'), 'MEMBER'), false)) AS sees_all;
