#include "trace/events.hpp"

#include "trace/limits.hpp"

#include <yoke/files.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <istream>

namespace yoke::cli {
namespace {

/// Feeds the parser, which keeps all that it has read since the last string or number, and so needs a limit.
class Source final : public std::streambuf {
public:
    explicit Source(const std::filesystem::path& path) : file_{path} {}

    void note_token() { since_token_ = 0; }
    [[nodiscard]] bool has_ended() const { return has_ended_; }
    [[nodiscard]] bool is_empty() const { return has_ended_ && !has_begun_; }
    [[nodiscard]] std::size_t line() const {
        return earlier_lines_ + static_cast<std::size_t>(std::count(eback(), gptr(), '\n'));
    }

protected:
    int_type underflow() override {
        if (since_token_ > limits::text_bytes)
            throw Damage{fmt::format("a string, or a stretch without one, is over {} bytes long", limits::text_bytes)};
        earlier_lines_ = line();
        std::string_view text{buffer_.data(), file_.read(std::as_writable_bytes(std::span{buffer_}))};
        char* const end = buffer_.data() + text.size();
        if (!has_begun_) text = as_text(text, file_.path());
        setg(buffer_.data(), end - text.size(), end);
        since_token_ += text.size();
        has_ended_ = text.empty();
        has_begun_ = has_begun_ || !has_ended_;
        return has_ended_ ? traits_type::eof() : traits_type::to_int_type(text.front());
    }

private:
    InputFile file_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
    std::size_t earlier_lines_ = 1;
    std::size_t since_token_ = 0;
    bool has_begun_ = false;
    bool has_ended_ = false;
};

/// The handler for nlohmann's SAX interface.
class Splitter {
public:
    Splitter(Source& source, EventSink& sink) : source_{&source}, sink_{&sink} {}

    bool null() { return scalar(Type::other, 0); }
    bool boolean(bool flag) { return scalar(Type::flag, flag ? 1 : 0); }
    bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
    bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
    bool number_float(double value, const std::string& /*text*/) { return number(value); }
    bool binary(nlohmann::json::binary_t& /*bytes*/) { return scalar(Type::other, 0); }
    bool string(std::string& text) {
        source_->note_token();
        if (has_members()) member_->text = text;
        return scalar(Type::text, 0);
    }

    bool key(std::string& text) {
        source_->note_token();
        if (place() == Place::top) section_ = text;
        if (has_members()) member_ = &(place() == Place::args ? args_ : fields_).add(text);
        return true;
    }

    bool start_object(std::size_t /*size*/) {
        if (place() == Place::outside) return enter(Place::top);
        if (place() == Place::event && member_->key == "args") return enter(Place::args);
        const bool is_metadata = place() == Place::top && section_ == "metadata";
        if (!is_metadata && place() != Place::events) return scalar(Type::other, 0) && enter(Place::unknown);
        fields_.clear();
        args_.clear();
        return enter(is_metadata ? Place::metadata : Place::event);
    }

    bool end_object() {
        if (place() == Place::metadata) sink_->metadata(fields_);
        if (place() == Place::event) sink_->event(fields_, args_);
        return end_array();
    }

    bool start_array(std::size_t /*size*/) {
        if (place() == Place::top && section_ == "traceEvents") return enter(Place::events);
        if (!has_members()) return scalar(Type::other, 0) && enter(Place::unknown);
        member_->type = Type::numbers;
        member_->numbers.clear();
        return enter(Place::list);
    }

    bool end_array() {
        places_.pop_back();
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& /*error*/) {
        if (source_->is_empty()) throw Damage{"the file is empty"};
        if (places_.size() == 1 && section_.empty()) throw Damage{foreign_trace};
        throw Damage{source_->has_ended() ? "the trace is cut short" : "the trace is damaged: this is not valid JSON"};
    }

private:
    using Type = Fields::Value::Type;
    enum class Place : std::uint8_t { outside, top, metadata, events, event, args, list, unknown };

    [[nodiscard]] Place place() const { return places_.back(); }
    [[nodiscard]] bool has_members() const {
        return place() == Place::args || place() == Place::event || place() == Place::metadata;
    }

    bool enter(Place place) {
        if (places_.size() > limits::depth) throw Damage{fmt::format("values nest more than {} deep", limits::depth)};
        places_.push_back(place);
        return true;
    }

    bool number(double value) {
        source_->note_token();
        if (place() != Place::list) return scalar(Type::number, value);
        if (member_->numbers.size() == limits::list_items)
            throw Damage{fmt::format("an array has more than {} items", limits::list_items)};
        member_->numbers.push_back(value);
        return true;
    }

    bool scalar(Type type, double value) {
        if (place() == Place::outside) throw Damage{foreign_trace};
        if (place() == Place::events) throw Damage{"an event is not an object"};
        if (place() == Place::list) member_->type = Type::other;
        if (has_members()) {
            member_->type = type;
            member_->number = value;
        }
        return true;
    }

    Source* source_;
    EventSink* sink_;
    std::vector<Place> places_{Place::outside};
    std::string section_; ///< The last key of the outermost object.
    Fields fields_;
    Fields args_;
    Fields::Value* member_ = nullptr; ///< That of the last key.
};

} // namespace

void read_events(const std::filesystem::path& path, EventSink& sink) {
    Source source{path};
    bool is_parsed = false;
    try {
        std::istream stream{&source};
        Splitter splitter{source, sink};
        is_parsed = nlohmann::json::sax_parse(stream, &splitter);
        sink.finish();
    } catch (const Damage& damage) {
        throw FileError{path, is_parsed || source.is_empty() ? 0 : source.line(), damage.what()};
    }
}

} // namespace yoke::cli
