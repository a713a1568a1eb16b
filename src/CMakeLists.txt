yoke_library(yoke
    graph/access_history.cpp graph/failure.cpp graph/graph.cpp graph/rare_options.cpp
    memory/byte_set.cpp memory/geometry.cpp memory/host_memory.cpp memory/pager.cpp memory/shared_pool.cpp
    memory/slab_pool.cpp memory/staging.cpp
    data/blocks.cpp data/coherence.cpp data/contents.cpp data/data_state.cpp data/device_memory.cpp data/eviction.cpp
    data/lending.cpp data/operations.cpp data/part.cpp data/region_index.cpp data/replicas.cpp data/salvage.cpp
    files/input_file.cpp files/output_file.cpp files/text.cpp
    sched/auto_policy.cpp sched/batching.cpp sched/conformance.cpp sched/cost_cache.cpp sched/cost_model.cpp
    sched/greedy_loading.cpp sched/lookahead.cpp sched/phases.cpp sched/plan.cpp sched/policies.cpp
    sched/pull_policies.cpp sched/push_policies.cpp sched/stealing_queues.cpp
    trace/arena.cpp trace/arrange.cpp trace/chrome.cpp trace/clock.cpp trace/graphviz.cpp trace/log.cpp
    trace/progress.cpp trace/rows.cpp trace/text.cpp trace/timed_queue.cpp trace/timeline.cpp trace/tracer.cpp
    runtime/config.cpp runtime/engine.cpp runtime/hardware.cpp runtime/machine.cpp runtime/name.cpp
    runtime/policy_host.cpp runtime/runtime.cpp runtime/task_view.cpp runtime/thread.cpp runtime/tracing.cpp
    runtime/virtual_time.cpp
    runtime/cpus/cpu_workers.cpp runtime/cpus/pacing.cpp runtime/cpus/substitutes.cpp runtime/cpus/teams.cpp
    runtime/cpus/worker_lock.cpp
    runtime/devices/compute_streams.cpp runtime/devices/device_worker.cpp runtime/devices/flight.cpp
    runtime/devices/rescue.cpp runtime/devices/transfer_lane.cpp
    runtime/handles/borrowings.cpp runtime/handles/children.cpp runtime/handles/futures.cpp runtime/handles/hints.cpp
    runtime/handles/holds.cpp runtime/handles/last_handle.cpp runtime/handles/lifetime.cpp
    runtime/handles/partitions.cpp runtime/handles/reduction.cpp
    runtime/replay/fused_stretch.cpp runtime/replay/recorder.cpp runtime/replay/tape.cpp
    runtime/tasks/bundles.cpp runtime/tasks/dispatch.cpp runtime/tasks/execution.cpp runtime/tasks/gateways.cpp
    runtime/tasks/linking.cpp runtime/tasks/retry.cpp runtime/tasks/shared_reads.cpp runtime/tasks/submission.cpp
    runtime/tasks/tags.cpp
    runtime/waits/blockage.cpp runtime/waits/obstacles.cpp runtime/waits/stall_watch.cpp runtime/waits/waiting.cpp
    runtime/waits/window.cpp
    simulation/description.cpp simulation/simulate.cpp simulation/virtual_device.cpp)
target_include_directories(yoke
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(yoke PUBLIC Threads::Threads PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# A task passes through many small functions in many files, and calls between them should cost nothing.
set_target_properties(yoke PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
target_compile_options(yoke PRIVATE -fno-semantic-interposition)
target_link_options(yoke PRIVATE LINKER:-Bsymbolic-functions)
