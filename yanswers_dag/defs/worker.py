"""The app of a Celery worker: `celery -A yanswers_dag.defs.worker worker`."""

from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from yanswers_dag.defs.celery import OnWorkers
from yanswers_dag.defs.instance import open_instance
from yanswers_dag.home import Home
from yanswers_dag.settings import load_settings

home = Home.find()
settings = load_settings(home).pipeline
if not settings.celery_broker:
    raise SystemExit(f"{home.settings_file} sets no pipeline.celery_broker. Set YANSWERS_HOME?")
open_instance(home).dispose()

app = make_app(OnWorkers(settings).app_args())
execute_plan = create_task(app)
