yoke_library(yoke
    graph/access_history.cpp graph/failure.cpp graph/graph.cpp graph/rare_options.cpp
    data/blocks.cpp data/coherence.cpp data/data_state.cpp data/geometry.cpp data/operations.cpp data/part.cpp
    data/region_index.cpp data/replicas.cpp data/salvage.cpp
    memory/device_memory.cpp memory/host_memory.cpp memory/pager.cpp memory/shared_pool.cpp memory/slab_pool.cpp
    memory/staging.cpp
    files/input_file.cpp files/output_file.cpp files/text.cpp
    sched/auto_policy.cpp sched/batching.cpp
    sched/conformance.cpp sched/cost_cache.cpp sched/cost_model.cpp sched/lookahead.cpp
    sched/plan.cpp sched/policies.cpp sched/pull_policies.cpp sched/push_policies.cpp sched/stealing_queues.cpp
    runtime/borrowings.cpp runtime/bundles.cpp runtime/compute_streams.cpp runtime/config.cpp runtime/cpu_workers.cpp
    runtime/device_worker.cpp runtime/dispatch.cpp runtime/engine.cpp runtime/execution.cpp runtime/flight.cpp
    runtime/gateways.cpp
    runtime/hardware.cpp runtime/hints.cpp runtime/holds.cpp runtime/lifetime.cpp runtime/linking.cpp
    runtime/machine.cpp runtime/name.cpp runtime/obstacles.cpp runtime/partitions.cpp runtime/policy_host.cpp
    runtime/reduction.cpp runtime/runtime.cpp runtime/submission.cpp runtime/tags.cpp runtime/task_view.cpp
    runtime/fused_stretch.cpp runtime/recorder.cpp runtime/tape.cpp
    runtime/pacing.cpp runtime/rescue.cpp runtime/retry.cpp runtime/shared_reads.cpp runtime/stall_watch.cpp
    runtime/teams.cpp runtime/thread.cpp runtime/transfer_lane.cpp runtime/virtual_time.cpp runtime/waiting.cpp
    runtime/tracing.cpp
    trace/arena.cpp trace/arrange.cpp trace/chrome.cpp trace/clock.cpp trace/graphviz.cpp trace/log.cpp
    trace/progress.cpp trace/rows.cpp trace/text.cpp trace/timed_queue.cpp trace/timeline.cpp trace/tracer.cpp
    simulation/description.cpp simulation/simulate.cpp simulation/virtual_device.cpp)
target_include_directories(yoke
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(yoke PUBLIC Threads::Threads PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# A task passes through many small functions in many files, and calls between them should cost nothing.
set_target_properties(yoke PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
target_compile_options(yoke PRIVATE -fno-semantic-interposition)
target_link_options(yoke PRIVATE LINKER:-Bsymbolic-functions)
