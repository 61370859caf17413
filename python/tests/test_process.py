"""Signals, forks, threads and memory."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

# None of these would end within the script's time limit.
ENDLESS = {
    "lock": "flymem.Memory('store', lock_wait=1e6)",
    "learning": "flymem.FlyHash.learn(rows, passes=10**6)",
    "recall": "flymem.Hopfield(64, 'hebb').recall(rows[0] > 0, temperature=1, max_steps=10**12)",
    "capacity": "flymem.capacity(400, networks=10**4)",
}


@pytest.mark.parametrize("work", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_interrupts(script, work):
    # The timer's thread runs only if the call has released the GIL.
    assert (
        script(f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        memory, rows = flymem.Memory("store"), np.random.default_rng(0).normal(size=(5000, 64))
        try:
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            {work}
        except KeyboardInterrupt:
            memory.put(rows[0])
            print(len(memory))
    """)
        == "1"
    )


def test_a_handler_that_does_not_raise_leaves_the_call_running(script):
    assert (
        script("""
        import signal, threading
        first = flymem.Memory("store")
        signal.signal(signal.SIGINT, lambda *_: first.close())
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        flymem.Memory("store", lock_wait=1e6)
        print("opened")
    """)
        == "opened"
    )


def test_a_forked_child_raises_and_leaves_the_parent_whole(script):
    assert (
        script("""
        import os, sys
        memory = flymem.Memory("store")
        memory.put([1, 2])
        if os.fork() == 0:
            for use in lambda: memory.search([1, 2]), memory.close, lambda: flymem.FlyHash(8):
                try:
                    use()
                except RuntimeError as error:
                    print("spawn" * ("spawn" in str(error)), end=" ")
            del memory, use
            sys.exit()
        print(os.wait()[1], end=" ")
        try:
            flymem.Memory("store")
        except flymem.InUseError:
            memory.put([3, 4])
            print("locked", len(memory))
    """)
        == "spawn spawn spawn 0 locked 2"
    )


def test_a_child_forked_before_first_use_works(script):
    assert (
        script("""
        import multiprocessing
        def cells(inputs):
            return flymem.FlyHash(inputs).cells
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(cells, [8]))
    """)
        == "[320]"
    )


def test_python_exits_while_a_thread_is_in_a_call(script):
    assert (
        script("""
        import threading, time
        memory = flymem.Memory("store")
        waiting = lambda: flymem.Memory("store", lock_wait=1e6)
        threading.Thread(target=waiting, daemon=True).start()
        time.sleep(0.1)
        print("done")
    """)
        == "done"
    )


def test_threads_share_a_memory_until_it_closes(memory, rows):
    together = threading.Barrier(5, timeout=60)

    def work(thread):
        for n in range(50):
            memory.put(rows[n] + 100, f"{thread}-{n}")
            assert_array_equal(memory.search(rows[:80], 1)[0].ravel().astype(int), range(80))
        together.wait()
        with pytest.raises(ValueError, match="closed"):
            while True:
                assert memory.search(rows[thread], 1)[0][0] == str(thread)

    with ThreadPoolExecutor(4) as pool:
        results = pool.map(work, range(4))
        together.wait()
        count = len(memory)
        memory.close()
        assert (len(list(results)), count) == (4, 500)


def test_calls_leave_memory_level(script):
    # A leak of one result or argument a call would take over 30 MB.
    growth = script("""
        import resource, sys
        rows, memory = np.random.default_rng(0).random((100, 256), np.float32), flymem.Memory()
        memory.put(rows)
        def peak_after(rounds):
            for _ in range(rounds):
                memory.search(rows[:24].copy(), 100)
                memory.get(range(32))
                flymem.FlyHash(256, 256)
                try:
                    memory.get("x" * 20000)
                except KeyError:
                    pass
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            return peak / (1e6 if sys.platform == "darwin" else 1e3)
        before = peak_after(300)
        print(peak_after(2000) - before)
    """)
    assert float(growth) < 15
