#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bundle {

/// A text file as UTF-8 with LF line ends, however an editor saved it: BOM, UTF-16, UTF-32, CRLF or CR.
/// Bytes of other encodings, as in a GBK comment, become U+FFFD.
std::string decode_text(std::string_view bytes);

/// Valid UTF-8 with no control character, so that foreign text stays text on a terminal.
std::string printable(std::string_view text);

bool has_curly_quotes(std::string_view text);

std::string to_hex(std::string_view bytes);
std::string base64_encode(std::string_view bytes);
/// Takes the standard and the URL alphabet, padded or not.
std::optional<std::string> base64_decode(std::string_view text);
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

}  // namespace bundle
