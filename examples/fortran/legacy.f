C     K2-111 b from a fixed-form, single-precision code that keeps its
C     data in COMMON blocks. Only the subroutine INTERN knows exoflow.
      PROGRAM LEGACY
      REAL OBS, ERR, WATER, ZLOG, ZERR
      INTEGER IFAIL
      COMMON /PLANET/ OBS(4), ERR(4)
      COMMON /RESULT/ WATER(3), ZLOG, ZERR

      CALL INTERN(IFAIL)
      IF (IFAIL .NE. 0) STOP 1
      WRITE (*, 10) WATER, ZLOG, ZERR
   10 FORMAT (' WATER SHARE', 3F8.3, /, ' LN Z       ', 2F8.3)
      END

      BLOCK DATA K2111B
      REAL OBS, ERR
      COMMON /PLANET/ OBS(4), ERR(4)
C     Mass and radius in Earth units, Si/Fe and Mg/Fe.
      DATA OBS /5.29, 1.82, 1.82, 2.51/
      DATA ERR /0.765, 0.10, 0.43, 0.74/
      END

      SUBROUTINE INTERN(IFAIL)
      USE EXOFLOW
      REAL OBS, ERR, WATER, ZLOG, ZERR
      INTEGER IFAIL
      COMMON /PLANET/ OBS(4), ERR(4)
      COMMON /RESULT/ WATER(3), ZLOG, ZERR
      TYPE(EXOFLOW_CONFIG) CONF
      TYPE(EXOFLOW_MODEL) MODEL
      TYPE(EXOFLOW_FLOW) FLOW
      TYPE(EXOFLOW_OBSERVATION) SEEN
      TYPE(EXOFLOW_POSTERIOR) POST
      CHARACTER(300) WHY

      CALL CONF%CREATE('model.kind = "interior"', IFAIL, WHY)
      IF (IFAIL .EQ. 0) CALL MODEL%CREATE(CONF, IFAIL, WHY)
      IF (IFAIL .EQ. 0) CALL FLOW%BUILTIN('interior', IFAIL, WHY)
      IF (IFAIL .EQ. 0) CALL SEEN%CREATE(OBS, ERR, IFAIL, WHY)
      IF (IFAIL .EQ. 0) CALL FLOW%POSTERIOR(SEEN, POST, MODEL,
     &                                      STAT=IFAIL, ERRMSG=WHY)
      IF (IFAIL .EQ. 0) THEN
         CALL POST%QUANTILES('w_vol', (/0.16, 0.5, 0.84/), WATER)
         CALL POST%EVIDENCE(ZLOG, ZERR)
C        A verdict of 0 means that the result can be trusted.
         CALL POST%VERDICT(IFAIL)
      ELSE
         WRITE (*, '(1X, A)') WHY
      END IF

      CALL POST%FREE()
      CALL SEEN%FREE()
      CALL FLOW%FREE()
      CALL MODEL%FREE()
      CALL CONF%FREE()
      END
