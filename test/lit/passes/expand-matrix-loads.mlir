// REQUIRES: matrix-loads
// RUN: %opt --pass expand-matrix-loads --fault unparsable-matrix-loads %s | FileCheck %s --implicit-check-not=tt.matrix_load

module {
  // CHECK-LABEL: @tile
  // CHECK:      %[[BASE:.*]] = tt.splat %arg0
  // CHECK:      %[[ROWS:.*]] = tt.addptr %[[BASE]]
  // CHECK:      %[[CELLS:.*]] = tt.addptr %[[ROWS]]
  // CHECK:      %[[TILE:.*]] = tt.load %[[CELLS]]
  // CHECK-NEXT: tt.return %[[TILE]]
  tt.func @tile(%p: !tt.ptr<f16>, %n: i32, %stride: i64) -> tensor<64x64xf16> {
    %v = tt.matrix_load %p, shape = [%n, %n], strides = [%stride, %stride], tensorShape = [64, 64], indices = [%n, %n] : !tt.ptr<f16> -> tensor<64x64xf16>
    tt.return %v : tensor<64x64xf16>
  }

  // CHECK-LABEL: @plain_load_is_unchanged
  // CHECK-NEXT: tt.load %arg0 :
  // CHECK-NEXT: tt.return
  tt.func @plain_load_is_unchanged(%p: tensor<64x64x!tt.ptr<f16>>) -> tensor<64x64xf16> {
    %v = tt.load %p : tensor<64x64x!tt.ptr<f16>>
    tt.return %v : tensor<64x64xf16>
  }
}
