#include "fake_root.h"

#include "record/host/cgroups.h"
#include "record/identity/node_files.h"

#define SHORT_ID "0123456789ab"
#define ID SHORT_ID "cdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "6f1c2a9e-77b0-4c1d-9a55-0d3e8b7a41f2"
#define SLICE_UID "6f1c2a9e_77b0_4c1d_9a55_0d3e8b7a41f2"
#define POD_SLICE \
	"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" SLICE_UID ".slice"

static struct cgroup_identity identity;

static void identify(const char *path)
{
	cgroup_path_identify(path, &identity);
	node_files_identify(root, &identity);
}

#define expect(field, text) assert_string_equal(identity.of[field], text)

TEST(a_path_alone_gives_the_unit_pod_container_or_machine)
{
	static const struct {
		const char *path;
		enum identity_field field;
		const char *text;
	} cases[] = {
		{ "/system.slice/nginx.service", ID_UNIT, "nginx.service" },
		{ "/system.slice", ID_UNIT, "" },
		{ "/system.slice/docker-" ID ".scope", ID_RUNTIME, "docker" },
		{ "/docker/" ID, ID_CONTAINER, SHORT_ID },
		{ "/machine.slice/libpod-" ID ".scope", ID_RUNTIME, "podman" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", ID_CONTAINER_ID, "" },
		{ POD_SLICE, ID_POD_UID, UID },
		{ POD_SLICE "/crio-" ID ".scope", ID_RUNTIME, "cri-o" },
		{ POD_SLICE "/cri-containerd-" ID ".scope", ID_CONTAINER_ID, ID },
		{ "/kubepods/besteffort/pod" UID, ID_POD_UID, UID },
		{ "/other/pod" UID, ID_POD_UID, "" },
		{ "/machine.slice/machine-qemu\\x2d7\\x2dweb\\x2d1.scope", ID_VM, "web-1" },
		{ "/machine/qemu-7-web.libvirt-qemu", ID_VM_ID, "7" },
		{ "/qemu.slice/104.scope", ID_VM_ID, "104" },
		{ "/user.slice/104.scope", ID_VM_ID, "" },
		{ "/docker/" ID "/kubepods/pod" UID, ID_POD_UID, "" },
		{ "/docker/" ID "/system.slice/sshd.service", ID_UNIT, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		identify(cases[i].path);
		expect(cases[i].field, cases[i].text);
	}
}

TEST(only_a_mount_above_the_recorders_cgroup_can_be_its_node)
{
	static const struct {
		const char *mount, *own;
		unsigned levels;
	} cases[] = {
		{ "/../../..", "/", 3 },
		{ "/..", "/child", 2 },
		{ "/", "/kubepods/pod/recorder", 3 },
		{ "/docker/node", "/docker/node/kubepods", 1 },
		{ "/", "/", 0 },
		{ "/docker/node", "/docker/node", 0 },
		{ "/docker/node", "/docker/node-2/kubepods", 0 },
		{ "/../sibling", "/", 0 },
		{ "/child", "/", 0 },
		{ "/", "/../elsewhere", 0 },
		{ "/..hidden", "/", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(cgroup_levels_above(cases[i].mount, cases[i].own),
				 cases[i].levels);
}

TEST(a_pods_name_gives_its_workload)
{
	static const char *const cases[][2] = {
		{ "cart-api-7d9c8b6f5d-x2k4q", "cart-api" }, { "kube-proxy-x2k4q", "kube-proxy" },
		{ "backup-29401920-b7xzw", "backup" },	     { "postgres-0", "postgres" },
		{ "etcd-node-alpha", "etcd-node-alpha" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		identity_set_pod(&identity, "default", cases[i][0]);
		expect(ID_WORKLOAD, cases[i][1]);
	}
}

TEST(the_kubelets_logs_name_pods_and_containers)
{
	identify(POD_SLICE);
	assert_false(identity.is_named);
	put("/var/log/pods/shop_cart-0_" UID "/app/0.log", "");
	identify(POD_SLICE);
	assert_true(identity.is_named);
	expect(ID_NAMESPACE, "shop");
	expect(ID_POD, "cart-0");

	put("/var/log/containers/cart-0_shop_log-agent-" ID ".log", "");
	identify(POD_SLICE "/cri-containerd-" ID ".scope");
	expect(ID_CONTAINER, "log-agent");
}

TEST(cri_o_and_containerd_name_a_container_in_its_bundle)
{
	put("/run/containers/storage/overlay-containers/" ID "/userdata/config.json",
	    "{\"annotations\": {\"io.kubernetes.container.name\": \"app\","
	    "\"io.kubernetes.pod.name\": \"cart-0\", \"io.kubernetes.pod.namespace\": \"shop\"},"
	    "\"linux\": {\"resources\": {\"cpu\": {\"shares\": 256}}}}");
	identify(POD_SLICE "/crio-" ID ".scope");
	expect(ID_CONTAINER, "app");
	expect(ID_POD, "cart-0");
	assert_int_equal(identity.shares, 256);

	put("/run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io/" ID "/config.json",
	    "{\"annotations\": {\"io.kubernetes.cri.container-type\": \"sandbox\"}}");
	identify("/kubepods/pod" UID "/" ID);
	expect(ID_CONTAINER, "POD");
	expect(ID_RUNTIME, "containerd");
}

TEST(docker_and_podman_name_their_containers)
{
	put("/var/lib/containers/storage/overlay-containers/containers.json",
	    "[{\"id\": \"other\", \"names\": [\"no\"]}, {\"id\": \"" ID
	    "\", \"names\": [\"db\"]}]");
	identify("/machine.slice/libpod-" ID ".scope");
	expect(ID_CONTAINER, "db");

	put("/etc/docker/daemon.json", "{\"data-root\": \"/srv/docker\"}");
	put("/srv/docker/containers/" ID "/config.v2.json", "{\"Name\": \"/cache\"}");
	identify("/docker/" ID);
	expect(ID_CONTAINER, "cache");
}

TEST(a_file_that_is_half_written_leaves_the_id_as_the_name)
{
	put("/var/lib/docker/containers/" ID "/config.v2.json", "{\"Name\": \"/cac");
	identify("/docker/" ID);
	expect(ID_CONTAINER, SHORT_ID);
	assert_false(identity.is_named);
}

TEST(libvirt_and_proxmox_name_their_machines)
{
	put("/run/libvirt/qemu/other.xml", "<domstatus>\n<domain type='kvm' id='17'>");
	put("/run/libvirt/qemu/db_1.example.xml", "<domstatus>\n<domain type='kvm' id='7'>");
	identify("/machine.slice/machine-qemu\\x2d7\\x2ddb1example.scope");
	expect(ID_VM, "db_1.example");

	put("/etc/pve/qemu-server/104.conf", "cores: 2\nname: mail\n\n[before]\nname: old\n");
	identify("/qemu.slice/104.scope");
	expect(ID_VM, "mail");
}

RUN(IN_FAKE_ROOT(a_path_alone_gives_the_unit_pod_container_or_machine),
    CASE(only_a_mount_above_the_recorders_cgroup_can_be_its_node),
    CASE(a_pods_name_gives_its_workload), IN_FAKE_ROOT(the_kubelets_logs_name_pods_and_containers),
    IN_FAKE_ROOT(cri_o_and_containerd_name_a_container_in_its_bundle),
    IN_FAKE_ROOT(docker_and_podman_name_their_containers),
    IN_FAKE_ROOT(a_file_that_is_half_written_leaves_the_id_as_the_name),
    IN_FAKE_ROOT(libvirt_and_proxmox_name_their_machines))
