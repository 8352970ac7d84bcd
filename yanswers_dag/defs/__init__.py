"""Assets, checks, jobs, sensors and schedules: the only code that imports Dagster."""
