append_sources = files(
  'record/hash.c',
  'record/notes.c',
  'record/spool.c',
  'record/writer.c',
)
policy_sources = files(
  'base/pattern.c',
  'policy/config.c',
  'policy/identity.c',
  'policy/job.c',
  'policy/policy.c',
  'policy/redact.c',
)

# The same code, for the programs that have libc.
audit_library = static_library(
  'audit',
  append_sources,
  policy_sources,
  'record/reader.c',
  'record/timing.c',
  include_directories: root,
)

# What runs in users' processes is built by hand, so that no CFLAGS, sanitizer, coverage or
# hardening option can give it a dependency, TLS or a symbol that it must not have.
freestanding = [
  cc.cmd_array(),
  common_arguments,
  '-std=gnu11',
  '-Wall',
  '-Wextra',
  get_option('werror') ? ['-Werror'] : [],
  '-I' + meson.project_source_root(),
  '-U_FORTIFY_SOURCE',
  # Spack's compiler would tune it for the builder's processor, and it runs on every node.
  host_machine.cpu_family() == 'x86_64' ? ['-march=x86-64'] : [],
  '-ffreestanding',
  '-fno-stack-protector',
  '-fvisibility=hidden',
  '-nostdlib',
  # A link keeps these marks only if every object has them.
  cc.get_supported_arguments('-fcf-protection=full', '-mbranch-protection=standard'),
  '-Wl,-z,noexecstack',
]
headers = files(
  'base/atomic.h',
  'base/crash_signals.h',
  'base/pattern.h',
  'base/span.h',
  'base/sys.h',
  'base/ticks.h',
  'policy/config.h',
  'policy/identity.h',
  'policy/job.h',
  'policy/policy.h',
  'policy/redact.h',
  'record/notes.h',
  'record/record.h',
  'record/spool.h',
  'record/stack_request.h',
  'record/timer.h',
  'record/timing.h',
  'record/writer.h',
)
builtins = files('base/builtins.c')
shared_command = freestanding + [
  '-O2',
  cc.get_id() == 'gcc' ? ['-flto', '-flto-partition=one'] : [],
  cc.get_supported_arguments('-mno-outline-atomics'),
  '-g',
  '-ffile-prefix-map=@0@/='.format(meson.project_source_root()),
  '-fPIC',
  '-shared',
  '-Wl,-z,defs,--build-id,--gc-sections',
  '-Wl,-z,norelro',
  '-ffunction-sections',
  '-o',
  '@OUTPUT@',
  '@INPUT@',
]

subdir('rtld')
subdir('static')
subdir('timer')
install_headers('include/libcensus.h')
