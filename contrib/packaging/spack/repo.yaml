repo:
  namespace: libcensus
