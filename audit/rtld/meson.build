auditor_name = 'libcensus-audit.so'
auditor_sources = append_sources + policy_sources + builtins + files(
  'apptainer.c',
  'audit.c',
  'container.c',
  'exit.c',
  'flux.c',
  'guard.c',
  'image.c',
  'java.c',
  'launcher.c',
  'compilers.c',
  'options.c',
  'process.c',
  'restart.c',
  'run.c',
  'sandbox.c',
  'script.c',
)
detail_sources = files(
  'backtrace.c',
  'backtrace_handler.c',
  'backtrace_hooks.c',
  'backtrace_reader.c',
  'backtrace_state.c',
  'detail.c',
  'got_calls.c',
  'got_slots.c',
  'points.c',
  'detail_records.c',
  'timing.c',
  'trampoline.c',
)
auditor_headers = headers + files(
  '../static/hook.h',
  'apptainer.h',
  'backtrace.h',
  'backtrace_state.h',
  'container.h',
  'detail.h',
  'detail_tables.h',
  'timing.h',
  'trampoline.h',
  'exit.h',
  'flux.h',
  'got_calls.h',
  'got_slots.h',
  'guard.h',
  'image.h',
  'java.h',
  'launcher.h',
  'compilers.h',
  'layout.ld',
  'options.h',
  'process.h',
  'restart.h',
  'run.h',
  'sandbox.h',
  'script.h',
)
auditor_command = shared_command + ['-Wl,-z,initfirst', '-T', files('layout.ld')]

# LD_AUDIT holds $LIB, which each loader expands to its own word for its class of libraries.
# The file stands where this machine's loader looks, and links answer for the other words.
cpu = host_machine.cpu_family()
multiarch_dir = 'lib' / cpu + '-linux-gnu'
is_multiarch = import('fs').is_dir('/usr' / multiarch_dir) or meson.is_cross_build()
auditor_dir = is_multiarch ? multiarch_dir : 'lib64'
aliases = is_multiarch ? {'lib64': '..' / auditor_dir} : {multiarch_dir: '../../lib64'}

# Plain `lib` is for 32 bits where lib64 is a folder of its own, and for 64 bits elsewhere.
lib_is_32_bits = (
  cpu == 'x86_64'
  and not is_multiarch
  and not import('fs').is_symlink('/usr/lib64')
)
aliases += {'lib': '..' / (lib_is_32_bits ? 'lib32' : auditor_dir)}

# A shell that reads LD_AUDIT back in double quotes leaves nothing of $LIB.
aliases += {'.': auditor_dir}

auditor = custom_target(
  auditor_name,
  input: auditor_sources + detail_sources,
  output: auditor_name,
  command: auditor_command,
  depend_files: auditor_headers,
  install: true,
  install_dir: private_dir / auditor_dir,
)

if cpu == 'x86_64'
  subdir('32')
endif

foreach folder, target : aliases
  links += [target / auditor_name, private_dir / folder / auditor_name]
endforeach

# Apptainer is given \$LIB, and with --no-eval passes the backslash on.
foreach folder : cpu == 'x86_64' ? ['lib', 'lib32', 'lib64'] : ['lib', 'lib64']
  links += [folder, '@0@/\\@1@'.format(private_dir, folder)]
endforeach
