// Listens to NVTX as Nsight does, and prints Yoke's ranges as they end.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <string>
#include <vector>

namespace {

thread_local std::vector<std::string> open_ranges;

nvtxDomainHandle_t create_domain(const char* name) {
    return reinterpret_cast<nvtxDomainHandle_t>(const_cast<char*>(name));
}

bool is_yokes(nvtxDomainHandle_t domain) {
    return domain && reinterpret_cast<const char*>(domain) == std::string{"Yoke"};
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* range) {
    if (is_yokes(domain)) open_ranges.emplace_back(range->message.ascii);
    return 0;
}

int pop(nvtxDomainHandle_t domain) {
    if (!is_yokes(domain)) return 0;
    std::printf("range %s\n", open_ranges.at(open_ranges.size() - 1).c_str());
    open_ranges.pop_back();
    return 0;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks it up by name
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
    const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0) return 0;
    *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(&create_domain);
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(&push);
    *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(&pop);
    return 1;
}
