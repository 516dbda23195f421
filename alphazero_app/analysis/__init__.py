"""The JSON-lines analysis protocol of KataGo, as KaTrain uses it."""
