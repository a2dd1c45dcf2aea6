# contrib/packaging/build defines libcensus_version. On RHEL, the build needs EPEL and PowerTools or CRB.
%bcond_with traces

# Users' links take the objects in the private directory as they are, so nothing is stripped.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global private /usr/lib/libcensus
%global __provides_exclude_from ^%{private}/
%global __requires_exclude ^lib(probe|many)

Name: libcensus
Version: %{libcensus_version}
Release: 1%{?dist}
Summary: Census of the software that a cluster's users link and run
License: MIT
Source0: libcensus-%{version}.tar.gz
ExclusiveArch: x86_64 aarch64
BuildRequires: gcc binutils meson >= 0.56 pkgconfig python3
BuildRequires: elfutils-devel jansson-devel libcsv-devel libdwarf-devel libmd-devel
BuildRequires: capstone-devel libmicrohttpd-devel libsmartcols-devel
BuildRequires: libpq-devel libunistring-devel libzip-devel zlib-devel
%if %{with traces}
BuildRequires: otf2-devel >= 3
%endif
Requires: libcensus-guard = %{version}-%{release}
Requires: util-linux
Requires(post): systemd
Requires(preun): systemd

%description
The collector, the reports and linkstamp. Installing it turns nothing on;
libcensus-setup does that.

%package guard
Summary: Auditor and linker wrapper of libcensus

%description guard
Running and queued jobs hold the paths of these files. After libcensus is
removed, keep this package until those jobs have ended. It then records nothing.

%prep
%setup -q

%build
export CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"
meson setup build --prefix /usr --buildtype plain -Dtests=disabled \
    -Dtraces=%{?with_traces:enabled}%{!?with_traces:disabled}
ninja -C build

%install
DESTDIR=%{buildroot} meson install -C build --no-rebuild
cd %{buildroot}/usr/share/libcensus/systemd
install -D -m 644 -t %{buildroot}/usr/lib/systemd/system libcensus-collect.service libcensus-profile.service
install -D -m 644 libcensus.sysusers %{buildroot}/usr/lib/sysusers.d/libcensus.conf
install -D -m 644 libcensus.tmpfiles %{buildroot}/usr/lib/tmpfiles.d/libcensus.conf

%post
systemd-sysusers libcensus.conf || :
systemd-tmpfiles --create libcensus.conf || :
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    systemctl try-restart libcensus-collect.service libcensus-profile.service || :
fi

%preun
# Not on an upgrade. What cannot be loaded now stays in the spool.
if [ "$1" -eq 0 ]; then
    libcensus-setup off || :
fi

%files
/usr/bin/*
/usr/include/libcensus.h
%{private}/doctor
%{private}/estimate
%{private}/profiler
%{private}/recorder
%{private}/stack-reader
%if %{with traces}
%{private}/trace-reader
%{private}/trace-writer
%endif
/usr/lib/systemd/system/libcensus-*.service
/usr/lib/sysusers.d/libcensus.conf
/usr/lib/tmpfiles.d/libcensus.conf
/usr/share/bash-completion/completions/*
/usr/share/libcensus
%doc /usr/share/doc/libcensus
%doc /usr/share/man/man*/*

%files guard
%license LICENSE
%dir %{private}
%{private}/*.o
%{private}/bin
%{private}/launchers
%{private}/lib*
%{private}/?lib*
%{private}/link*
