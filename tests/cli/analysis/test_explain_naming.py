"""The code that a finding's first line and its path name, on generated archives."""

from known_archive import add_minute, row, seconds

CALL = "do_syscall_64_[k]"


def explain(archive, usual, more):
    """Both give the samples of each stack in a second."""
    rows = [row(line, count, slice=at) for line, count in usual.items() for at in range(60)]
    rows += [row(line, count, slice=at) for line, count in more.items() for at in range(20, 35)]
    add_minute(archive, rows)
    (finding,) = archive.json("explain", *seconds(0, 60))["findings"]
    return finding


def test_the_path_leads_from_the_usual_work_to_the_deepest_function(empty):
    more = {f"db;main;serve;create_index;[db+0x10];hash_row;hash_block;r{n}": 9 for n in range(9)}
    finding = explain(empty, {"db;main;serve;select": 20}, more)
    assert finding["function"] == "hash_block"
    assert finding["path"] == ["create_index", "hash_row", "hash_block"]
    text = empty.read("explain", *seconds(0, 60)).stdout
    assert "path       create_index > hash_row > hash_block\n" in text


def test_a_loop_that_was_always_there_gives_way_to_its_largest_new_callee(empty):
    parts = {"set_key": 40, "parse": 20, "reply": 20, "count": 20}
    more = {f"db;main;serve;{name}": count for name, count in parts.items()}
    finding = explain(empty, {"db;main;serve;select": 20}, more)
    assert finding["function"] == "serve" and "(set_key)" in finding["summary"]


def test_a_fork_storm_names_the_code_that_forks_although_the_children_do_the_work(empty):
    fork = f"{CALL};__x64_sys_vfork_[k];kernel_clone_[k]"
    more = {
        f"app;main;serve;convert;{fork}": 10,
        f"app;load;{CALL};__x64_sys_execve_[k];bprm_execve_[k]": 30,
        f"app;leave;{CALL};__x64_sys_exit_group_[k];do_exit_[k]": 30,
        f"app;reap;{CALL};__x64_sys_wait4_[k];kernel_wait4_[k]": 30,
    }
    finding = explain(empty, {"app;main;serve;price": 20}, more)
    assert finding["summary"].startswith("app: Fork storm (convert);")
    assert finding["function"] != "do_syscall_64"


def test_a_script_s_top_level_tells_more_than_its_interpreter_s_loop(empty):
    more = {"py;main;<module> (job.py:3)_[j];_PyObject_MakeTpCall;_PyEval_EvalFrameDefault": 90}
    assert explain(empty, {"web;main": 5}, more)["function"].startswith("<module> (job.py")


def test_the_way_into_a_script_is_not_named(empty):
    entry = "node;main;run_worker;v8::Function::Call;Builtins_JSEntry;Builtins_JSEntryTrampoline"
    more = {f"{entry};load_{number}": 9 for number in range(9)}
    assert explain(empty, {"node;main;serve": 20}, more)["function"] == "run_worker"
