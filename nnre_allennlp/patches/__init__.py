"""Every monkeypatch of AllenNLP. Each is applied by an explicit call, never on import."""
