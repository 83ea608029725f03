workspace(name = "clweave")
