# For /etc/profile.d, or /etc/csh/login.d on Debian: turns tracking on in csh and tcsh.
# Where libcensus is gone, it does nothing.
set libcensus_bin = '@BINDIR@'

if (-x "$libcensus_bin/libcensus") then
    # csh cannot silence stderr alone, so sh does that.
    set libcensus_run = 'LD_LIBRARY_PATH= LD_PRELOAD= "$0/libcensus" env --shell csh 2>/dev/null'
    eval "`/bin/sh -c "'$libcensus_run:q $libcensus_bin:q'"`"
    if (":${PATH}:" !~ *":${libcensus_bin}:"*) setenv PATH "${PATH}:${libcensus_bin}"
endif
unset libcensus_bin libcensus_run
