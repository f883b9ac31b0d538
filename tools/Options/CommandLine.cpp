#include "Options/CommandLine.h"

#include "warpfold/Runtime/Error.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace warpfold {
namespace {

constexpr char kCompileGroup[] = "Compiling";

/// One value each time the flag is given, so that it does not swallow the input file.
CLI::Option *repeatable(CLI::Option *option) {
  return option->get_positional() ? option : option->allow_extra_args(false);
}

} // namespace

CommandLine::CommandLine(const std::string &tool, const std::string &description)
    : app(std::make_unique<CLI::App>(description, tool)) {
  app->set_version_flag("--version", concat("Warpfold ", version()));
}

CommandLine::~CommandLine() = default;

void CommandLine::add(const std::string &names, std::string &value, const std::string &help) {
  app->add_option(names, value, help)->capture_default_str();
}

void CommandLine::add(const std::string &names, std::vector<std::string> &values,
                      const std::string &help) {
  repeatable(app->add_option(names, values, help));
}

void CommandLine::add(const std::string &names, int64_t &value, const std::string &help) {
  app->add_option(names, value, help)->capture_default_str();
}

void CommandLine::add(const std::string &names, double &value, const std::string &help) {
  app->add_option(names, value, help)->capture_default_str();
}

void CommandLine::add(const std::string &names, bool &value, const std::string &help) {
  app->add_flag(names, value, help);
}

void CommandLine::require(const std::string &name) { app->get_option(name)->required(); }

void CommandLine::addCompileOptions(CompileOptions &options) {
  std::string group = app->option_defaults()->get_group();
  app->option_defaults()->group(kCompileGroup);
  add("--target", options.target, "The chip: " + CLI::detail::join(targetNames(), ", "));
  add("--function", options.function, "The function to compile, if the file has several");
  add("--batch-invariant", options.batchInvariant,
      "Make each row's bits independent of how many rows there are");
  repeatable(app->add_option("--constant", options.constantArguments,
                             "Arguments, counted from 0, that no kernel in flight writes"))
      ->delimiter(',');
  app->add_flag_callback(
      "--no-overlap", [&] { options.overlap = false; },
      "Start each kernel only after its predecessor has ended");
  app->option_defaults()->group(group);
}

void CommandLine::addScheduleOptions(CompileOptions &options) {
  std::string group = app->option_defaults()->get_group();
  app->option_defaults()->group(kCompileGroup);
  add("--strategy", options.strategy, "auto, warp-reduction or vector-distribute");
  add("--schedule", options.schedules,
      "A #warpfold.schedule<...> to force, or auto; once for each kernel, in order");
  app->add_option_function<std::string>(
      "--tuning", [&](const std::string &path) { options.tuning = readTuning(path); },
      "A tuning file from warpfold-bench --tune");
  app->option_defaults()->group(group);
}

bool CommandLine::has(const std::string &name) const { return app->count(name) > 0; }

std::vector<std::string> CommandLine::givenCompileOptions() const {
  std::vector<std::string> names;
  for (const CLI::Option *option : app->parse_order())
    if (option->get_group() == kCompileGroup)
      names.push_back(option->get_name());
  return names;
}

int CommandLine::run(int argc, char **argv, const std::function<int()> &body) {
  std::string prefix = app->get_name() + ": error: ";
  try {
    app->parse(argc, argv);
    return body();
  } catch (const CLI::Success &request) {
    return app->exit(request);
  } catch (const CLI::ParseError &error) {
    std::cerr << prefix << error.what() << " (--help lists the flags)\n";
  } catch (const CompileError &error) {
    std::cerr << error.what() << '\n';
  } catch (const std::bad_alloc &) {
    std::cerr << prefix << "out of host memory\n";
  } catch (const std::exception &error) {
    std::cerr << prefix << error.what() << '\n';
  }
  return 1;
}

void CommandLine::note(const std::string &message) const {
  std::cerr << app->get_name() << ": note: " << message << '\n';
}

} // namespace warpfold
