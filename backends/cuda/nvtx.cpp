#include "nvtx.hpp"

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

namespace yoke::cuda {
namespace {

class NvtxAnnotator final : public Annotator {
public:
    void begin(const std::string& name) noexcept override {
        constexpr std::uint32_t opaque_and_pale = 0xff808080;
        nvtxEventAttributes_t range{};
        range.version = NVTX_VERSION;
        range.size = sizeof range;
        range.colorType = NVTX_COLOR_ARGB;
        range.color = static_cast<std::uint32_t>(std::hash<std::string>{}(name)) | opaque_and_pale;
        range.messageType = NVTX_MESSAGE_TYPE_ASCII;
        range.message.ascii = name.c_str();
        nvtxDomainRangePushEx(domain_, &range);
    }
    void end() noexcept override { nvtxDomainRangePop(domain_); }

private:
    nvtxDomainHandle_t domain_ = nvtxDomainCreateA("Yoke");
};

} // namespace

std::unique_ptr<Annotator> make_nvtx_annotator() {
    // NVTX finds the tool by this variable too.
    return std::getenv("NVTX_INJECTION64_PATH") ? std::make_unique<NvtxAnnotator>() : nullptr;
}

} // namespace yoke::cuda
