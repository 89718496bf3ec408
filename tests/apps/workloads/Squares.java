// LWJGL builds a kernel and runs it.

import java.nio.IntBuffer;
import java.util.List;
import org.lwjgl.BufferUtils;
import org.lwjgl.PointerBuffer;
import org.lwjgl.opencl.*;

public class Squares {
    static final String SOURCE = "kernel void squares(global int *o) { int i = get_global_id(0); o[i] = i * i; }";
    static final int COUNT = 1000;

    public static void main(String[] arguments) throws Exception {
        CL.create();
        CLPlatform platform = CLPlatform.getPlatforms().get(0);
        List<CLDevice> devices = platform.getDevices(CL10.CL_DEVICE_TYPE_ALL);
        CLContext context = CLContext.create(platform, devices, null);
        CLCommandQueue queue = CL10.clCreateCommandQueue(context, devices.get(0), 0, null);

        CLProgram program = CL10.clCreateProgramWithSource(context, SOURCE, null);
        Util.checkCLError(CL10.clBuildProgram(program, devices.get(0), "", null));
        CLKernel kernel = CL10.clCreateKernel(program, "squares", null);

        CLMem buffer = CL10.clCreateBuffer(context, CL10.CL_MEM_WRITE_ONLY, COUNT * Integer.BYTES, null);
        kernel.setArg(0, buffer);
        PointerBuffer size = BufferUtils.createPointerBuffer(1).put(0, COUNT);
        Util.checkCLError(CL10.clEnqueueNDRangeKernel(queue, kernel, 1, null, size, null, null, null));
        IntBuffer squares = BufferUtils.createIntBuffer(COUNT);
        Util.checkCLError(CL10.clEnqueueReadBuffer(queue, buffer, CL10.CL_TRUE, 0, squares, null, null));

        long total = 0;
        while (squares.hasRemaining())
            total += squares.get();
        System.out.println("total " + total);
    }
}
