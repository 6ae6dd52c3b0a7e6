"""Running jobs: the same code under `crowdal serve` alone and under Celery."""
