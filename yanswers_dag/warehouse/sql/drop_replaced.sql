-- The statements that drop from `earlier` whatever `draft` has under the same name.
-- Each kind goes before the kinds that it may depend on.
WITH objects (turn, kind, database, schema, name) AS (
    SELECT 1, 'VIEW', database_name, schema_name, view_name FROM duckdb_views() WHERE NOT internal
    UNION SELECT 2, 'TABLE', database_name, schema_name, table_name FROM duckdb_tables()
    UNION SELECT 3, 'MACRO', database_name, schema_name, function_name
        FROM duckdb_functions() WHERE NOT internal
    UNION SELECT 4, 'SEQUENCE', database_name, schema_name, sequence_name FROM duckdb_sequences()
    UNION SELECT 5, 'TYPE', database_name, schema_name, type_name
        FROM duckdb_types() WHERE NOT internal
)
SELECT format('DROP {} earlier."{}"."{}"', kind, replace(schema, '"', '""'), replace(name, '"', '""'))
FROM objects AS old
WHERE database = 'earlier' AND EXISTS (
    FROM objects AS new
    WHERE new.database = 'draft' AND new.schema = old.schema AND lower(new.name) = lower(old.name)
        AND greatest(new.turn, 2) = greatest(old.turn, 2)  -- Tables and views share their names.
)
ORDER BY turn;
