# test/fuzz/run builds these, with clang and the flags that libFuzzer needs.
foreach name : ['arguments', 'record', 'stamp']
  executable(
    'fuzz_' + name,
    name + '.c',
    link_args: '-fsanitize=fuzzer',
    dependencies: schema_dependency,
    build_by_default: false,
  )
endforeach
