CREATE OR REPLACE VIEW census_private.run AS
SELECT * FROM census_private.run_row JOIN census_private.setting USING (setting_id);
