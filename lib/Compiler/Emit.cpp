#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Target/Target.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace warpfold {
namespace {

std::string disassemble(const std::string &bitcode) {
  llvm::LLVMContext context;
  auto module = llvm::parseBitcodeFile({bitcode, "kernels"}, context);
  if (!module)
    throw Error("the program's bitcode is damaged: ", llvm::toString(module.takeError()));
  std::string text;
  llvm::raw_string_ostream(text) << **module;
  return text;
}

} // namespace

std::string emit(const Program &program, std::string_view form) {
  if (form == "program")
    return serialize(program);
  bool isForNvidia = form == "ptx" || form == "cubin";
  if (!isForNvidia && form != "amdgcn" && form != "hsaco" && form != "llvm")
    throw Error("unknown form '", form,
                "'; the forms are program, llvm, ptx, cubin, amdgcn, hsaco");
  if (program.kernels.empty())
    throw Error("@", program.function, " needs no kernel, so it has no ", form);
  if (form == "llvm")
    return disassemble(program.code.bitcode);

  const Target *target = findTarget(program.target);
  if (!target)
    throw Error(unknownTargetMessage(program.target));
  if (isForNvidia != (target->vendor == Vendor::Nvidia))
    throw Error("there is no ", form, " for ", program.target, "; its forms are ",
                isForNvidia ? "amdgcn and hsaco" : "ptx and cubin");
  if (program.code.assembly.empty())
    throw Error("there is no ", form, ": the program was compiled for the simulator only");
  if (form == "ptx" || form == "amdgcn")
    return program.code.assembly;
  if (program.code.binary.empty())
    throw Error("a cubin needs the CUDA toolkit's ptxas, which was not found; set CUDA_HOME, "
                "or emit ptx or a program, which the driver can compile");
  return program.code.binary;
}

} // namespace warpfold
