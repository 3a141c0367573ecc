repo:
  namespace: pgas
