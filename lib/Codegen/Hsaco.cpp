#include "ScratchFolder.h"
#include "Steps.h"

#include "lld/Common/Driver.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

/// Stands in for the calls of lld that CMakeLists.txt lists.
extern "C" void warpfoldDoNothing() {}

using namespace llvm;

namespace warpfold {
namespace {

/// Assembling the text is much quicker than running the back end again for an object file.
Expected<std::string> assemble(StringRef assembly, const TargetMachine &machine) {
  const llvm::Target &backEnd = machine.getTarget();
  const MCSubtargetInfo &chip = *machine.getMCSubtargetInfo();
  const MCInstrInfo &instructions = *machine.getMCInstrInfo();
  const MCTargetOptions &options = machine.Options.MCOptions;

  std::string errors;
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(assembly), SMLoc());
  sources.setDiagHandler(
      [](const SMDiagnostic &diagnostic, void *text) {
        *static_cast<std::string *>(text) += diagnostic.getMessage();
      },
      &errors);
  MCContext context(machine.getTargetTriple(), machine.getMCAsmInfo(), machine.getMCRegisterInfo(),
                    &chip, &sources, &options);
  std::unique_ptr<MCObjectFileInfo> sections(backEnd.createMCObjectFileInfo(context, /*PIC=*/true));
  context.setObjectFileInfo(sections.get());

  SmallString<0> object;
  raw_svector_ostream stream(object);
  std::unique_ptr<MCAsmBackend> encoder(
      backEnd.createMCAsmBackend(chip, *machine.getMCRegisterInfo(), options));
  std::unique_ptr<MCObjectWriter> writer = encoder->createObjectWriter(stream);
  std::unique_ptr<MCStreamer> streamer(backEnd.createMCObjectStreamer(
      machine.getTargetTriple(), context, std::move(encoder), std::move(writer),
      std::unique_ptr<MCCodeEmitter>(backEnd.createMCCodeEmitter(instructions, context)), chip));
  std::unique_ptr<MCAsmParser> parser(
      createMCAsmParser(sources, context, *streamer, *machine.getMCAsmInfo()));
  std::unique_ptr<MCTargetAsmParser> syntax(
      backEnd.createMCAsmParser(chip, *parser, instructions, options));
  parser->setTargetParser(*syntax);
  if (parser->Run(/*NoInitialTextSection=*/false))
    return createStringError("cannot assemble the code object: " + errors);
  return std::string(object);
}

/// Reads the metadata note that the runtime launches kernels by.
Expected<std::vector<KernelUsage>> readUsage(StringRef hsaco) {
  auto file = object::ELF64LEFile::create(hsaco);
  if (!file)
    return file.takeError();
  msgpack::Document metadata;
  for (const auto &section : cantFail(file->sections())) {
    if (section.sh_type != ELF::SHT_NOTE)
      continue;
    llvm::Error error = llvm::Error::success();
    for (auto note : file->notes(section, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA)
        metadata.readFromBlob(note.getDescAsStringRef(section.sh_addralign), /*Multi=*/false);
    if (error)
      return error;
  }
  std::vector<KernelUsage> kernels;
  for (auto &node : metadata.getRoot().getMap(true)["amdhsa.kernels"].getArray(true)) {
    auto &kernel = node.getMap();
    kernels.push_back({kernel[".name"].getString().str(),
                       static_cast<int64_t>(kernel[".vgpr_count"].getUInt()),
                       static_cast<int64_t>(kernel[".private_segment_fixed_size"].getUInt())});
  }
  return kernels;
}

} // namespace

Expected<Binary> assembleHsaco(StringRef assembly, const TargetMachine &machine) {
  Expected<std::string> object = assemble(assembly, machine);
  if (!object)
    return object.takeError();
  ScratchFolder folder;
  if (llvm::Error error = folder.create("kernels.o", *object))
    return error;
  std::string input = folder.path("kernels.o"), output = folder.path("hsaco");
  {
    // lld keeps its state in globals.
    static std::mutex mutex;
    std::lock_guard lock(mutex);
    std::string log;
    raw_string_ostream stream(log);
    lld::Result result = lld::lldMain(
        {"ld.lld", "-shared", "--no-undefined", "--threads=1", input.c_str(), "-o", output.c_str()},
        stream, stream, {{lld::Gnu, &lld::elf::link}});
    if (result.retCode != 0)
      return createStringError("cannot link the code object: " + log);
  }

  std::string linked = folder.read("hsaco");
  auto kernels = readUsage(linked);
  if (!kernels)
    return kernels.takeError();
  return Binary{std::move(linked), std::move(*kernels)};
}

} // namespace warpfold
