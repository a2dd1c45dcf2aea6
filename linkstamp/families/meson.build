built_in_families = custom_target(
  'built_in.h',
  input: 'built_in.txt',
  output: 'built_in.h',
  command: text_to_literal,
  capture: true,
)
