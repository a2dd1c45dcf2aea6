# shellcheck shell=sh
# For /etc/profile.d: turns tracking on in login shells. Where libcensus is gone, it does nothing.
libcensus_bin='@BINDIR@'

if [ -x "$libcensus_bin/libcensus" ]; then
    eval "$(LD_LIBRARY_PATH='' LD_PRELOAD='' "$libcensus_bin/libcensus" env 2>/dev/null)"
    case ":$PATH:" in
    *":$libcensus_bin:"*) ;;
    *) PATH=$PATH:$libcensus_bin ;;
    esac
fi
unset libcensus_bin
