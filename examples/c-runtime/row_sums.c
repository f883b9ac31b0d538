// Runs a compiled program with the runtime library alone:
//   warpfold-compile row_sums.mlir --target=sm_90 -o row_sums.wf && ./row_sums row_sums.wf
#include <warpfold-c/Runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void check(bool succeeded) {
  if (succeeded)
    return;
  fprintf(stderr, "row_sums: %s\n", warpfoldLastError());
  exit(1);
}

int main(int argc, char **argv) {
  WarpfoldDevice *device = NULL;
  WarpfoldExecutable *executable = NULL;
  check(warpfoldOpenHip(0, &device) || warpfoldOpenCuda(0, &device));
  check(warpfoldLoadFile(device, argc > 1 ? argv[1] : "row_sums.wf", &executable));

  const float matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const int64_t shape[] = {2, 3};
  float sums[2];
  WarpfoldArgument argument = {.element = WARPFOLD_F32, .rank = 2, .shape = shape};
  void *result = NULL;
  check(warpfoldAllocate(device, sizeof matrix, &argument.data));
  check(warpfoldAllocate(device, sizeof sums, &result));
  check(warpfoldWrite(device, argument.data, matrix, sizeof matrix, NULL));

  WarpfoldCall call = {
      .arguments = &argument, .argumentCount = 1, .results = &result, .resultCount = 1};
  check(warpfoldLaunch(executable, &call));
  check(warpfoldRead(device, sums, result, sizeof sums, NULL));
  printf("sums: %g %g\n", sums[0], sums[1]);

  warpfoldFree(device, result);
  warpfoldFree(device, argument.data);
  warpfoldUnload(executable);
  warpfoldCloseDevice(device);
  return 0;
}
