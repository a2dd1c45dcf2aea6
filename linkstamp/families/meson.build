built_in_families = custom_target(
  'built_in.h',
  input: 'built_in.txt',
  output: 'built_in.h',
  command: [
    find_program('python3'),
    '-c', 'import json, sys; print(json.dumps(open(sys.argv[1]).read()))',
    '@INPUT@',
  ],
  capture: true,
)
