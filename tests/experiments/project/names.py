NAMES = {"k": "key", "d": "door"}
