subdir('sql')
subdir('libcensus')
