built_in_signatures = []
foreach name : ['applications', 'libraries']
  built_in_signatures += custom_target(
    name + '.h',
    input: name + '.txt',
    output: name + '.h',
    command: text_to_literal,
    capture: true,
  )
endforeach
