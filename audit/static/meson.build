# The objects that linkstamp adds to users' links. They carry no symbol that could clash with a
# user's, and no .comment or debug information that could pass for the user's own.
objcopy = find_program('objcopy')
object_command = freestanding + [
  '-Os',
  '-fPIE',
  '-fno-ident',
  '-fno-asynchronous-unwind-tables',
  '-fno-unwind-tables',
  '-r',
  '-Wl,--build-id=none',
  '-o',
  '@OUTPUT@',
  '@INPUT@',
]

objects = {
  'id-note.o': files('id_note.c'),
  'start-hook.o': files('hook.c') + append_sources + builtins,
}
foreach name, sources : objects
  compiled = custom_target(
    'compiled-' + name,
    input: sources,
    output: 'compiled-' + name,
    command: object_command,
    depend_files: headers + files('hook.h'),
  )

  # Even a local `memcpy` would catch a breakpoint that was meant for the user's.
  prefixed = custom_target(
    'prefixed-' + name,
    input: compiled,
    output: 'prefixed-' + name,
    command: [
      objcopy,
      '--wildcard',
      '--localize-symbol=*',
      '--strip-unneeded',
      '--prefix-symbols=libcensus_',
      # They are empty, and --print-gc-sections would name them.
      '--remove-section=.data',
      '--remove-section=.bss',
      '--remove-section=' + (name == 'id-note.o' ? '.text' : '.bss'),
      '@INPUT@',
      '@OUTPUT@',
    ],
  )
  custom_target(
    name,
    input: prefixed,
    output: name,
    command: [
      objcopy,
      '--redefine-sym=libcensus___environ=__environ',
      '--redefine-sym=libcensus___ehdr_start=__ehdr_start',
      '--redefine-sym=libcensus__GLOBAL_OFFSET_TABLE_=_GLOBAL_OFFSET_TABLE_',
      '@INPUT@',
      '@OUTPUT@',
    ],
    install: true,
    install_dir: private_dir,
  )
endforeach
