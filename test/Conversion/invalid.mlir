// RUN: warpfold-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(gpu.module(warpfold-expand-arithmetic,warpfold-lower-to-llvm))'

module attributes {warpfold.target = "sm_80"} {
gpu.module @kernels {
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    // expected-error @below {{needs overlapped launches, which sm_80 lacks}}
    warpfold.await_previous
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "sm_89"} {
gpu.module @kernels {
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    // expected-error @below {{needs clusters, which sm_89 lacks}}
    warpfold.cluster_wait
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "gfx942"} {
gpu.module @kernels {
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    // expected-error @below {{needs asynchronous copies, which gfx942 lacks}}
    warpfold.commit_copies
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "gfx942"} {
gpu.module @kernels {
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    %c32 = arith.constant 32 : i32
    // expected-error @below {{must move an i32 or an f32 across all 64 lanes of a warp on gfx942}}
    %v, %valid = gpu.shuffle xor %c32, %c32, %c32 : i32
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    %a = arith.constant dense<1.0> : vector<4xf16>
    %c = arith.constant dense<0.0> : vector<4xf32>
    // expected-error @below {{but the fragments on sm_90 are 'vector<8xf16>', 'vector<4xf16>', 'vector<4xf32>'}}
    %d = warpfold.mma %a, %a, %c : vector<4xf16>, vector<4xf16>, vector<4xf32>
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {
  // expected-error @below {{must be a kernel with warpfold.resources}}
  gpu.func @bad() kernel {
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {
  // expected-error @below {{needs a name that is a C identifier}}
  gpu.func @a.b() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {
  // expected-error @below {{takes 'f32', but arguments are pointers or i64}}
  gpu.func @bad(%x: f32) kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "gfx942"} {
gpu.module @kernels {
  // expected-error @below {{has 32 threads, but a workgroup on gfx942 has a multiple of 64, up to 1024}}
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 32>} {
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    %x = arith.constant 0.1 : f32
    // expected-error @below {{rounds downward, but kernels round only to_nearest_even}}
    %r = arith.truncf %x downward : f32 to f16
    gpu.return
  }
}
}

// -----

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {
  gpu.func @bad() kernel attributes {
      warpfold.resources = #warpfold.resources<threads = 64>} {
    // expected-error @below {{failed to legalize operation 'gpu.grid_dim'}}
    %n = gpu.grid_dim x
    gpu.return
  }
}
}
