"""The Celery side of crowdal: it carries the ids of jobs, and calls into crowdal to run them."""
