"""The Label Studio side: routes, the client, the queue, the store and the command line."""
