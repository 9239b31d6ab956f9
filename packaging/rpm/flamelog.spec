# rpm.sh fills the build root, and defines `release_version`. The scriptlets are in Lua, which rpm
# has built in, so that the package needs no other. Each gets in arg[2] the number of versions that
# will be installed afterwards.

# Amazon Linux 2's rpm knows no zstd.
%define _binary_payload w9.gzdio
%define _build_id_links none
%define __os_install_post %{nil}

Name: flamelog
Version: %{release_version}
Release: 1
Summary: Always-on CPU profiler
License: See /usr/share/doc/flamelog/licences
AutoReqProv: no

%description
Samples every CPU with eBPF and writes one small file a minute, so that you
can ask later what the CPUs were doing. Its stacks are whole without frame
pointers or recompiling.

%post -p <lua>
if posix.access("/usr/bin/systemd-sysusers", "x") then
	os.execute("/usr/bin/systemd-sysusers flamelog.conf")
elseif posix.access("/usr/sbin/useradd", "x") then
	os.execute("id flamelog >/dev/null 2>&1 || /usr/sbin/useradd --system --user-group " ..
		"--comment 'flamelog recorder' --home-dir /var/lib/flamelog --shell /sbin/nologin flamelog")
end
local is_first = tonumber(arg[2]) == 1
if is_first and posix.access("/usr/bin/systemctl", "x") then
	os.execute("/usr/bin/systemctl --quiet --no-reload enable flamelog.service")
end
if posix.access("/run/systemd/system") then
	os.execute("/usr/bin/systemctl daemon-reload")
	os.execute(is_first and "/usr/bin/systemctl start flamelog.service" or
		"/usr/bin/systemctl try-restart flamelog.service flamelog-ship.service flamelog-maintain.service")
end

%preun -p <lua>
if tonumber(arg[2]) == 0 and posix.access("/usr/bin/systemctl", "x") then
	os.execute("/usr/bin/systemctl --quiet --no-reload disable flamelog.service flamelog-ship.service flamelog-maintain.service")
	if posix.access("/run/systemd/system") then
		os.execute("/usr/bin/systemctl stop flamelog.service flamelog-ship.service flamelog-maintain.service")
	end
end

%postun -p <lua>
if tonumber(arg[2]) == 0 then
	-- rpm has renamed each edited config file. Under its own name the next install finds it again.
	for _, config in ipairs({ "/etc/flamelog.conf", "/etc/flamelog-ship.conf", "/etc/flamelog-maintain.conf" }) do
		os.rename(config .. ".rpmsave", config)
	end
	if posix.access("/run/systemd/system") then
		os.execute("/usr/bin/systemctl daemon-reload")
	end
end

%files
%defattr(-,root,root,-)
%config(noreplace) /etc/flamelog.conf
%config(noreplace) /etc/flamelog-ship.conf
%config(noreplace) /etc/flamelog-maintain.conf
/usr/bin/flamelog
/usr/lib/systemd/system/*.service
/usr/lib/systemd/system-generators/flamelog
/usr/lib/sysusers.d/flamelog.conf
/usr/share/bash-completion/completions/flamelog
/usr/share/zsh/site-functions/_flamelog
%doc /usr/share/doc/flamelog
%doc /usr/share/man/man1/flamelog.1.gz
