# Writes OUTPUT, a C++ file that holds the text FILES.
set(entries "")
foreach(path IN LISTS FILES)
    file(READ ${path} text)
    string(APPEND entries "    {\"${path}\", R\"resource(${text})resource\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/resources.hpp\"
using namespace std::string_view_literals;
static constexpr bundle::Resource all[] = {
${entries}};
std::span<const bundle::Resource> bundle::resources() { return all; }
")
