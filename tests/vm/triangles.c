/* triangles FRAMES: draws with Mesa's own panfrost driver, with no display. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static void attach_shader(GLuint program, GLenum kind, const char *source)
{
	const GLuint shader = glCreateShader(kind);

	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

static void make_context(void)
{
	static const EGLint wanted[] = { EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
					 EGL_OPENGL_ES2_BIT, EGL_NONE };
	static const EGLint version[] = { EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE };
	static const EGLint size[] = { EGL_WIDTH, 64, EGL_HEIGHT, 64, EGL_NONE };
	EGLDisplay display =
		eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
	EGLSurface surface;
	EGLConfig config;
	EGLint found;

	if (!eglInitialize(display, NULL, NULL) ||
	    !eglChooseConfig(display, wanted, &config, 1, &found) || !found)
		errx(1, "EGL has no configuration");
	surface = eglCreatePbufferSurface(display, config, size);
	if (!eglMakeCurrent(display, surface, surface,
			    eglCreateContext(display, config, EGL_NO_CONTEXT, version)))
		errx(1, "EGL has no context");
}

int main(int argc, char **argv)
{
	static const GLfloat corners[] = { -1, -1, 1, -1, 0, 1 };
	GLuint program;

	make_context();
	puts((const char *)glGetString(GL_RENDERER));
	program = glCreateProgram();
	attach_shader(program, GL_VERTEX_SHADER,
		      "attribute vec4 p; void main() { gl_Position = p; }");
	attach_shader(program, GL_FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(1.0); }");
	glLinkProgram(program);
	glUseProgram(program);
	glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
	glEnableVertexAttribArray(0);
	for (long frames = argc > 1 ? strtol(argv[1], NULL, 10) : 1; frames > 0; frames--) {
		glClear(GL_COLOR_BUFFER_BIT);
		glDrawArrays(GL_TRIANGLES, 0, 3);
		glFlush();
	}
	glFinish();
	return glGetError() != GL_NO_ERROR;
}
