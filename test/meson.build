executable('interleave', 'bench/interleave.c', build_by_default: false)
executable('multiply', 'bench/multiply.c', dependencies: schema_dependency, build_by_default: false)
executable('centre', 'bench/centre.c', dependencies: schema_dependency, build_by_default: false)
subdir('fuzz')

cmocka = dependency('cmocka', required: get_option('tests'))

# Debian's packages of pytest and psycopg2 are for its own Python, which may not be first on PATH.
python = ''
foreach name : ['/usr/bin/python3', 'python3']
  candidate = find_program(name, required: false)
  if python == '' and candidate.found()
    if run_command(candidate, '-c', 'import pytest, xdist, psycopg2', check: false).returncode() == 0
      python = candidate.full_path()
    endif
  endif
endforeach
if get_option('tests').enabled() and python == ''
  error('the tests need pytest, pytest-xdist and psycopg2; test/run installs them')
endif

results = meson.project_build_root() / 'results-@0@.xml'

if cmocka.found()
  foreach name : ['arguments', 'config', 'record', 'redact', 'scan', 'stamp', 'text']
    test(
      name,
      executable(
        'test_' + name,
        'unit' / 'test_@0@.c'.format(name),
        dependencies: [cmocka, schema_dependency],
      ),
      env: {'CMOCKA_MESSAGE_OUTPUT': 'XML', 'CMOCKA_XML_FILE': results.format(name)},
      suite: 'unit',
    )
  endforeach
endif

if not get_option('tests').disabled() and python != ''
  test(
    'integration',
    find_program(python),
    args: [
      '-m', 'pytest', '--numprocesses=auto', '--maxprocesses=4',
      '--junitxml=' + results.format('integration'),
      meson.current_source_dir() / 'integration',
    ],
    env: {'LIBCENSUS_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
    suite: 'integration',
    is_parallel: false,
    timeout: 3600,
  )
endif
