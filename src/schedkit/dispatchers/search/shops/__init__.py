"""Methods for shops: graphs whose tasks are steps of jobs, or are confined to some machines."""
