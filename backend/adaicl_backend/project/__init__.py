"""One live project. Each folder has one job, and `project.py` joins the four."""
