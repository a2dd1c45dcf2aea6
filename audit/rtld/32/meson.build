# Without this one, every 32-bit program would print "wrong ELF class". It needs no 32-bit libc.
arguments_32 = [
  '-m32',
  '-idirafter', '/usr/include/x86_64-linux-gnu',
  '-idirafter', meson.current_source_dir(),
]

if cc.compiles('#include <link.h>\n#include <sys/syscall.h>', args: arguments_32, name: '32-bit auditor')
  custom_target(
    '32-bit auditor',
    input: auditor_sources,
    output: auditor_name,
    command: auditor_command + arguments_32,
    depend_files: auditor_headers,
    install: true,
    install_dir: private_dir / 'lib32',
  )
  aliases += {'lib/i386-linux-gnu': '../../lib32'}
else
  warning('this compiler cannot build the 32-bit auditor, so 32-bit programs will print an error')
endif
