"""A chat model that joins the local one, under a budget of requests."""
