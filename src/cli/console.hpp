#pragma once

#include <mutex>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/progress_view.hpp"

namespace bundle {

/// The only thing that prints: results to standard output, everything else to standard error.
/// All text is made printable first, wherever it came from.
class Console : public Listener {
public:
    struct Mode {
        bool json = false, quiet = false, verbose = false;
    };

    explicit Console(Mode mode);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console() override;

    /// What the command was run for. With --json, `set` stands in for all of these.
    void line(const std::string& text);
    void text(const std::string& lines);
    /// Columns lined up, the last one ragged.
    void table(const std::vector<Strings>& rows);
    /// An account of work done, which --quiet leaves out.
    void summary(const std::string& text);
    void set(std::string key, Json value) { result_.set(std::move(key), std::move(value)); }
    void flush();

    /// Reports the errors, or with --json prints the one object. Returns the exit code.
    int finish(const std::vector<Error>& errors);

    void message(Level level, const std::string& text) override;
    void watch(const Progress* progress) override;

private:
    void tell(const std::string& label, const char* colour, const std::string& text);
    void report(const std::vector<Error>& errors);

    const Mode mode_;
    const bool live_ = is_live_terminal();
    const bool colour_;
    Json result_ = Json::object({});
    std::mutex mutex_;
    Strings warnings_, notes_;
    Strings held_back_;  // the warnings that --quiet shows only with an error
    std::set<std::string> said_;
    int output_failure_ = 0;  // an errno
    ProgressView view_;
};

}  // namespace bundle
